# The tests take enough of the branches.
exec "$(dirname "$0")/../../scripts/coverage"
