"""The biaxial LSTM: a roll of sixteenths, predicted along time and then along pitch."""

from ritornello.extras import require

require("train", "The biaxial family")
