"""Count what the machine does while Python runs.

with tally.count("page-faults") as counts:
    work()
print(counts["page-faults"])
"""

from tally._counts import Counts, count
from tally._events import Event, events
from tally._library import Error, version
from tally._regions import Region, region

__all__ = ["Counts", "Error", "Event", "Region", "count", "events", "region", "version"]
