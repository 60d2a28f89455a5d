"""Until every caller has moved."""

from bioembed.questions.queue import Question as Question
from bioembed.questions.queue import QuestionOption as QuestionOption
