"""One file for each job, with a `JOB` in it. A name that starts with `_` is no job."""
