"""`ui`: MLflow's dashboard."""

from raysum.tracking.dashboard import serve_dashboard


def ui(*, port: int = 5000, browser: bool = True) -> None:
    """Serve the MLflow dashboard on loopback until interrupted."""
    serve_dashboard(port, browser)
