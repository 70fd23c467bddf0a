"""What every stage stands on: errors, notices, threads, the cache and compiled kernels."""
