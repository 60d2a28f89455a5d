"""Until every caller has moved."""

from bioembed.project.reading import ProjectClip as ProjectClip
from bioembed.project.reading import ProjectType as ProjectType
