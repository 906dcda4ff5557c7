name: k8sguard
description: Check a Pulumi preview or Go source for Kubernetes hazards, with annotations and a pull request comment.
branding:
  icon: shield
  color: blue

inputs:
  command:
    description: "preview, which needs Pulumi and its credentials, or lint."
    default: preview
  working-directory:
    description: The directory of the Pulumi project, or of the Go packages.
    default: .
  stack:
    description: The stack to preview.
    default: ""
  args:
    description: More flags for pulumi preview, or the packages to lint. Quotes keep words together.
    default: ""
  fail-on:
    description: error, warning or never.
    default: error
  comment:
    description: Whether to keep a comment on the pull request up to date. Needs write permission for pull requests.
    default: "true"
  github-token:
    description: The token that writes the comment. The Pulumi program does not see it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 if nothing is at or above fail-on, 1 if something is, 2 if the check could not finish.
    value: ${{ steps.check.outputs.exit-code }}
  reports:
    description: The directory that holds k8sguard.json, k8sguard.sarif and k8sguard.md.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - id: check
      name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_STACK: ${{ inputs.stack }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
      run: exec bash "$GITHUB_ACTION_PATH/action/check.sh"
    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number && steps.check.outputs.reports }}
      shell: bash
      env:
        TOKEN: ${{ inputs.github-token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        REPORTS: ${{ steps.check.outputs.reports }}
        SUBJECT: ${{ inputs.command }} ${{ inputs.working-directory }} ${{ inputs.stack }}
      run: bash "$GITHUB_ACTION_PATH/action/comment.sh"
