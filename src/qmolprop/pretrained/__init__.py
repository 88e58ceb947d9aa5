"""The shipped models. Nothing here imports scikit-learn, which would double a cold start."""
