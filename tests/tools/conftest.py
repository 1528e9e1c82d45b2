from tests.loopback import dead_url, own_ports, serve  # noqa: F401
from tests.scripts import over  # noqa: F401
