"""Every Redis key but RQ's own. Any of them may vanish at any time.

The feed needs only to read `glasslog:public:*`, and to set `glasslog:watching:*`.
"""

from glasslog.cache.connection import connect
from glasslog.cache.flag import Flag
from glasslog.cache.site import SiteCache
from glasslog.cache.steps import StepCache

__all__ = ["Flag", "SiteCache", "StepCache", "connect"]
