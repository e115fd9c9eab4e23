import os
import subprocess
import sys

import pytest

TWO_SESSIONS = """
import os
from unittest.mock import patch

from raysum.distributed.session import ray_session

for number in range(2):
    with patch.dict(os.environ), ray_session():
        import ray
        print(ray.get(ray.put(number)))
"""


@pytest.mark.slow
def test_ray_starts_again_after_the_caller_restores_its_environment():
    variables = {name: value for name, value in os.environ.items() if not name.startswith("RAY_AUTH_")}
    result = subprocess.run([sys.executable, "-c", TWO_SESSIONS], env=variables, capture_output=True, text=True)
    assert (result.returncode, result.stdout.split()) == (0, ["0", "1"]), result.stderr
