name: filled-secret
description: A Secret is declared empty for something else to fill, and its data output is read
runtime: go
