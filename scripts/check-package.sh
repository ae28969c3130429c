#!/usr/bin/env bash
# Installs HEAD both ways a user would, and runs the installed commands. npm's own exit code proves nothing:
# it reports success for a git install that leaves only a dangling link.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cat >binding.yaml <<'YAML'
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: package-check}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: Group, name: package-checkers}]
YAML

expect() {
  local wanted=$1 output
  shift
  if ! output=$("$@" 2>stderr) || [[ $output != *"$wanted"* ]]; then
    printf '%s failed, or did not print "%s":\n%s\n' "$*" "$wanted" "$output" >&2
    cat stderr >&2
    exit 1
  fi
}

check() {
  local prefix=$scratch/$1
  npm install --global --prefix "$prefix" --loglevel=error "$2"
  for command in gatehouse kubectl-gatehouse; do
    expect "$version" "$prefix/bin/$command" --version
    expect package-checkers "$prefix/bin/$command" who-can get secrets --from binding.yaml
  done
  expect who-can "$prefix/bin/kubectl_complete-gatehouse" who
  expect 'MIT' cat "$prefix/lib/node_modules/gatehouse/dist/THIRD-PARTY-LICENSES.txt"
  echo "Installed from the $1: the commands work."
}

git clone --quiet "$checkout" clone
version=$(node -p "require('./clone/package.json').version")
tarball=$(cd clone && npm pack --silent --pack-destination "$scratch" | tail -n 1)
rm -rf clone

check tarball "$scratch/$tarball"
check git-url "git+file://$checkout"
