"""Until every caller has moved."""

from bioembed.review.session import ReviewSession

Desk = ReviewSession
