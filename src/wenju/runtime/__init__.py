"""What every stage needs: errors, notices, threads, safe writes, the cache and compiled kernels."""
