def pytest_addoption(parser):
    parser.addoption("--port", metavar="URL", help="run the hardware-in-the-loop suite on the board at this port")
