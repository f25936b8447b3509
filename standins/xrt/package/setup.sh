# Projects source this to find XRT. It works in bash and zsh, and elsewhere inside `ironsand shell`.
if [ -n "${BASH_VERSION:-}${ZSH_VERSION:-}" ]; then
  XILINX_XRT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE:-$0}")" >/dev/null && pwd)
fi
export XILINX_XRT="${XILINX_XRT:?source this from bash or zsh, or inside ironsand shell}"
export PATH="$XILINX_XRT/bin${PATH:+:$PATH}"
export LD_LIBRARY_PATH="$XILINX_XRT/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export PYTHONPATH="$XILINX_XRT/python${PYTHONPATH:+:$PYTHONPATH}"
