"""OpenAI's Responses protocol, with nothing stored at the provider. A Replay holds a reply's items as they came."""

from gateway.models.responses.reply import ItemizedReply
from gateway.models.responses.request import body_of
from gateway.models.wire import Wire

WIRE = Wire("/responses", body_of, ItemizedReply)
