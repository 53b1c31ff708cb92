"""LightGBM, whose wheels need an OpenMP library that they do not bring."""

from plylake.support.errors import PlylakeError

try:
    import lightgbm as lgb
except OSError as error:
    raise PlylakeError(
        f"LightGBM cannot be loaded ({str(error).splitlines()[0]}). It needs OpenMP: run `apt "
        "install libgomp1` on Debian or Ubuntu, `dnf install libgomp` on Fedora, or `brew install "
        "libomp` on macOS."
    ) from error

__all__ = ["lgb"]
