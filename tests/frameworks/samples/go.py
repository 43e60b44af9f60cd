from dataclasses import replace

from tests.frameworks.samples.pytest import SAMPLE as OTHER

SAMPLE = replace(OTHER)
