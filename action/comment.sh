#!/usr/bin/env bash
# Keeps one pull request comment for each command, project and stack up to date.
set -euo pipefail

# The verdict is the check's. A fork's pull request, for one, has a token that cannot write.
trap '[[ $? == 0 ]] || echo "::warning title=k8sguard::could not comment, which needs curl, jq and the permission pull-requests: write; the job summary has the report"; exit 0' EXIT

api() {
  local method=$1 path=$2
  shift 2
  # The header comes from a pipe, so that the token is in no process list.
  curl --silent --show-error --fail --max-time 60 --request "$method" --header @<(echo "Authorization: Bearer $TOKEN") \
    --header 'Accept: application/vnd.github+json' --header 'Content-Type: application/json' "$@" "$GITHUB_API_URL/$path"
}

marker="<!-- k8sguard $(jq -rn --arg subject "$SUBJECT" '$subject | @base64') -->"
issues=repos/$GITHUB_REPOSITORY/issues

# Anyone can post the marker, so the comment must also be a bot's or the token owner's.
owner=$(api GET user 2>/dev/null | jq -r .login) || owner=
id=
for ((page = 1; ; page++)); do
  comments=$(api GET "$issues/$PULL_REQUEST/comments?per_page=100&page=$page")
  id=$(jq -r --arg marker "$marker" --arg owner "$owner" \
    'map(select((.user.type == "Bot" or .user.login == $owner) and (.body | startswith($marker)))) | .[0].id // empty' <<<"$comments")
  if [[ -n $id || $(jq length <<<"$comments") -lt 100 ]]; then break; fi
done

body=$(jq -Rs --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$REPORTS/k8sguard.md")
news=$(jq '.findings != [] or .error != null' "$REPORTS/k8sguard.json")
if [[ -n $id ]]; then
  api PATCH "$issues/comments/$id" --data-binary @- <<<"$body" >/dev/null
elif [[ $news == true ]]; then
  api POST "$issues/$PULL_REQUEST/comments" --data-binary @- <<<"$body" >/dev/null
fi
