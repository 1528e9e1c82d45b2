from tests.loopback import dead_url, own_ports, serve  # noqa: F401
