"""The only importer of Ray."""

import os

# Ray reads this when it is imported. A Ray that we start ourselves then listens on loopback only.
if os.environ.get("RAY_ADDRESS", "") in ("", "local"):
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
