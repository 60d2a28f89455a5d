"""Until every caller has moved."""

from bioembed.project.as_data import is_project as is_project
from bioembed.project.as_data import rejected_in as rejected_in
from bioembed.tables.readers.exports import SEGMENTS_RECORD as SEGMENTS_RECORD
from bioembed.tables.readers.exports import is_rejected as is_rejected
from bioembed.tables.readers.exports import output_of as output_of
