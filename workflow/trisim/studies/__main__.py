"""`python -m trisim.studies`, which runs one job of the workflow."""

import gc

if __name__ == "__main__":
    gc.disable()  # Garbage collection finds nothing in imports, but takes a sixth of their time.
    from trisim.studies.jobs import main

    main()
