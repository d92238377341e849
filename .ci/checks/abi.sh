# The libraries are compatible with the baseline of the last release.
exec "$(dirname "$0")/../../scripts/abi"
