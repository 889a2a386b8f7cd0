import numba

from udiff_pipelines.jit import compiled


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    kernel = compiled()(lambda value: 2 * value)
    assert kernel(21) == 42
    assert kernel.signatures
