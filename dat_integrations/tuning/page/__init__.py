"""The tuner as one self-contained HTML file."""

from dat_integrations.tuning.page.build import write_page

__all__ = ["write_page"]
