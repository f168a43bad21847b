"""The peer of benchmark_serving.py: FastAPI with a transformers pipeline. Usage: FOLDER SOCKET_DESCRIPTOR"""

import socket
import sys
from pathlib import Path
from typing import Any

import fastapi
import transformers
import uvicorn
from benchmark_int8_peers import without_pooling_block

model = Path(sys.argv[1])
classify = transformers.pipeline(
    "text-classification", without_pooling_block(model), tokenizer=transformers.AutoTokenizer.from_pretrained(model)
)
app = fastapi.FastAPI()


# On the event loop's thread, one request at a time. In FastAPI's thread pool, the requests would fight for the cores.
async def predict(body: dict[str, list[str]]) -> Any:
    return classify(body["inputs"])


app.post("/predict")(predict)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=int(sys.argv[2]))])
