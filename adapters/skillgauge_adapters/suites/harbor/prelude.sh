# Read before a Harbor task's test.sh. What that would install is already on this machine.
apt-get() { :; }; apt() { :; }; apk() { :; }; curl() { :; }; wget() { :; }; pip() { :; }; pip3() { :; }
python() { python3 "$@"; }
python3() {
    case "$1 $2" in
        "-m pip") ;;
        "-m pytest") shift 2; pytest "$@" ;;
        *) command python3 "$@" ;;
    esac
}
pytest() {
    local kept=()
    while [ $# -gt 0 ]; do
        case $1 in --ctrf) shift ;; --ctrf=* | --json-report*) ;; *) kept+=("$1") ;; esac
        shift
    done
    command python3 -m pytest -p no:cacheprovider "${kept[@]}"
}
uvx() {
    while [[ $1 == -* ]]; do
        case $1 in --with | -w | --python | -p | --from | --index) shift ;; esac
        shift
    done
    "$@"
}
uv() { if [ "$1" = run ]; then shift; uvx "$@"; fi; }
source() { if [ -f "$1" ]; then builtin source "$@"; fi; }
