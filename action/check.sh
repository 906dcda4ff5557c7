#!/usr/bin/env bash
# Runs k8sguard for action.yml: annotations on stdout, a job summary, and reports for later steps.
set -euo pipefail

give_up() {
  echo "::error title=k8sguard could not finish::$1"
  echo "exit-code=2" >>"$GITHUB_OUTPUT"
  exit 2
}

case $INPUT_COMMAND in
preview | lint) ;;
*) give_up "the input command must be preview or lint" ;;
esac

program=k8sguard
if ! command -v "$program" >/dev/null; then
  command -v go >/dev/null || give_up "put k8sguard on PATH, or Go to build it with"
  program=$RUNNER_TEMP/k8sguard-bin/k8sguard$(go env GOEXE)
  GOTOOLCHAIN=auto GOWORK=off go build -C "$GITHUB_ACTION_PATH" -o "$program" ./cmd/k8sguard ||
    give_up "k8sguard did not build"
fi

reports=$(mktemp -d "$RUNNER_TEMP/k8sguard.XXXXXX")
arguments=("$INPUT_COMMAND" --fail-on "$INPUT_FAIL_ON" --format github --format "json=$reports/k8sguard.json"
  --format "sarif=$reports/k8sguard.sarif" --format "markdown=$reports/k8sguard.md" --)
if [[ $INPUT_COMMAND == preview && -n $INPUT_STACK ]]; then
  arguments+=(--stack "$INPUT_STACK")
fi
if [[ $INPUT_ARGS == *[![:space:]]* ]]; then
  # xargs honours quotes and, unlike the shell, expands nothing: URNs hold $ and *.
  words=$(xargs printf '%s\n' <<<"$INPUT_ARGS") || give_up "the input args has an unmatched quote"
  while IFS= read -r word; do arguments+=("$word"); done <<<"$words"
fi

# In the background, so that a cancelled job's signal can be passed on at once.
"$program" "${arguments[@]}" &
running=$!
trap 'kill -TERM "$running"; wait "$running"' INT TERM
status=0
wait "$running" || status=$?

echo "exit-code=$status" >>"$GITHUB_OUTPUT"
if [[ -f $reports/k8sguard.md ]]; then
  echo "reports=$reports" >>"$GITHUB_OUTPUT"
  cat "$reports/k8sguard.md" >>"$GITHUB_STEP_SUMMARY"
fi
exit "$status"
