import os

from hypothesis import settings

# Tests run in a process for each core. Pools of spinning threads on top of that make small fits many times slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ANSWERPIN_SEARCH_BY"] = "words"  # No download. The tests of search by meaning ask for the model.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
