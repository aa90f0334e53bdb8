"""The persistent compilation cache. The command turns it on; importing the library never does."""

import jax

from sketchzoo.geometry.storage import cache_folder


def use_compilation_cache() -> None:
    """Keeps compiled programs between runs, in the cache folder unless JAX has been given another."""
    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
