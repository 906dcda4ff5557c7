name: late-args
description: The args are complete before the constructor gets them
runtime: go
