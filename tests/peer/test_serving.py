"""The server beside `predict`, through OpenAI's client, and under its own OpenAPI description."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest
import torch
from cards import approximately
from jsonschema import validate
from models import PRETRAINED_DECODERS, load_decoder
from openapi_spec_validator import validate as validate_description
from product import trainyard
from sentence_models import WIDTH, load_sentence_model, save_sentence_model
from sentence_transformers.sentence_transformer import modules
from server import serving
from transformers import AutoTokenizer
from tuned_models import KINDS, MESSAGES, save_small_encoder, tune

TOKEN = "a-token-for-this-test"
CHAT_MODEL = PRETRAINED_DECODERS["smollm2"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_small_encoder("bert-cased", tmp_path_factory.mktemp("base"))


def call_as_described(server, path, body):
    description = server.call("/openapi.json")
    validate_description(description)
    operation = description["paths"][path]["post"]
    validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
    answer = server.call(path, body)
    validate(answer, operation["responses"]["200"]["content"]["application/json"]["schema"])
    return answer, operation["responses"]["200"]["content"]["application/json"]["schema"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_task_answers_as_predict_does(encoder, kind, tmp_path):
    run = tune(kind, encoder, tmp_path)
    texts = [*MESSAGES[:20], 'é "quoted"\n<b>']
    flags = [f"--text={text}" for text in texts] + [f"--text-pair={text}" for text in texts[::-1] if kind == "pairs"]
    inputs = [list(pair) for pair in zip(texts, texts[::-1], strict=True)] if kind == "pairs" else texts
    expected = trainyard("predict", run, *flags)
    with serving(run) as server, ThreadPoolExecutor(8) as pool:
        answers, schema = call_as_described(server, "/predict", {"inputs": inputs})
        assert answers == expected
        assert set(answers[0]) <= set(schema["items"]["properties"])
        singly = pool.map(lambda each: server.call("/predict", {"inputs": [each]})[0], inputs)
        assert list(singly) == approximately(expected)
        printed = subprocess.run(server.announcement["curl"], shell=True, capture_output=True, check=True).stdout
        assert set(json.loads(printed)[0]) == set(expected[0])


def test_unsure_answers_are_marked_as_in_a_file(encoder, tmp_path):
    run = tune("single", encoder, tmp_path)
    (tmp_path / "texts.txt").write_text("\n".join(MESSAGES[:6]))
    confidences = [
        max(row["probabilities"].values()) for row in trainyard("predict", run, "--data", tmp_path / "texts.txt")
    ]
    flags = ["--min-confidence", str(np.median(confidences))]
    with serving(run, flags=flags) as server:
        answers, schema = call_as_described(server, "/predict", {"inputs": MESSAGES[:6]})
    assert answers == approximately(trainyard("predict", run, "--data", tmp_path / "texts.txt", *flags), 1e-6)
    assert sum(answer["unsure"] for answer in answers) == 3
    assert set(answers[0]) <= set(schema["items"]["properties"])


def test_embeddings_through_the_client(encoder, tmp_path):
    layers = [modules.Pooling(WIDTH), modules.Normalize()]
    folder = save_sentence_model(encoder, tmp_path / "model", *layers, prompts={"query": "q: ", "document": "d: "})
    model, texts = load_sentence_model(folder), MESSAGES[:5]
    with serving(folder, token=TOKEN) as server:
        client = openai.OpenAI(base_url=server.url + "/v1", api_key=TOKEN, max_retries=0)

        def vectors(given, **options):
            return [each.embedding for each in client.embeddings.create(model="any", input=given, **options).data]

        np.testing.assert_allclose(vectors(texts), model.encode_document(texts), atol=3e-5)
        np.testing.assert_allclose(vectors(texts, encoding_format="float"), vectors(texts), atol=1e-7)
        queries = vectors(texts[0], dimensions=8, extra_body={"input_type": "query"})
        np.testing.assert_allclose(
            queries, model.encode_query(texts[:1], truncate_dim=8, normalize_embeddings=True), atol=3e-5
        )
        assert [each.id for each in client.models.list()] == ["model"]
        usage = client.embeddings.create(model="any", input="a late parcel").usage
        assert usage.total_tokens == len(model.tokenizer("a late parcel").input_ids)
        with pytest.raises(openai.BadRequestError, match="Token ids"):
            vectors([[1, 2]])
        with pytest.raises(openai.BadRequestError, match="from 1 to 32"):
            vectors(texts, dimensions=33)
        with pytest.raises(openai.NotFoundError, match="task is embedding"):
            client.chat.completions.create(model="any", messages=[{"role": "user", "content": "Hi"}])
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key=TOKEN + "x").models.list()
    with serving(folder) as server:
        call_as_described(server, "/v1/embeddings", {"input": texts, "dimensions": 4})
        (pair,) = server.call("/predict", {"inputs": [{"text": texts[0], "text_pair": texts[1]}]})
        expected = model.similarity(model.encode_query(texts[0]), model.encode_document(texts[1])).item()
        assert pair["similarity"] == pytest.approx(expected, abs=3e-5)


@pytest.fixture(scope="module")
def chat_server():
    with serving(CHAT_MODEL) as server:
        yield server


@pytest.fixture
def create(chat_server):
    client = openai.OpenAI(base_url=chat_server.url + "/v1", api_key="none", max_retries=0)
    return lambda messages, **options: client.chat.completions.create(model="any", messages=messages, **options)


def asking(text):
    return [{"role": "user", "content": text}]


def test_chats_at_once_are_those_of_transformers(create):
    first = asking("What is the capital of France?")
    chats = [
        first,
        [*first, {"role": "assistant", "content": "Paris."}, *asking("And of Italy?")],
        [{"role": "system", "content": "Answer with emoji 🙂."}, *asking("Copy this: 日本語 🎉")],
        asking("Write a long story."),
    ]
    model, tokenizer = load_decoder(CHAT_MODEL), AutoTokenizer.from_pretrained(CHAT_MODEL)

    def streamed(messages):
        return list(create(messages, max_tokens=12, stream=True, stream_options={"include_usage": True}))

    with ThreadPoolExecutor(8) as pool:
        wholes = pool.map(lambda messages: create(messages, max_completion_tokens=12), chats)
        streams = pool.map(streamed, chats)
    for messages, whole, (*chunks, last) in zip(chats, wholes, streams, strict=True):
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        with torch.no_grad():
            new = model.generate(**inputs, max_new_tokens=12, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        expected = tokenizer.decode(new, skip_special_tokens=True)
        reason = "stop" if new[-1] == tokenizer.eos_token_id else "length"
        assert (whole.choices[0].message.content, whole.choices[0].finish_reason) == (expected, reason)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == expected
        assert [chunk.choices[0].finish_reason for chunk in chunks] == [None] * (len(chunks) - 1) + [reason]
        assert whole.usage == last.usage
        assert (whole.usage.prompt_tokens, whole.usage.completion_tokens) == (inputs["input_ids"].shape[1], len(new))


def test_the_options_of_a_chat(chat_server, create):
    def answer(**options):
        return create(asking("Write a long story."), max_tokens=10, **options).choices[0].message.content

    greedy = answer()
    word = greedy.split()[3]
    assert answer(stop=word) == greedy.split(word)[0]
    assert answer(temperature=2, seed=1) == answer(temperature=2, seed=1) != answer(temperature=2, seed=2)
    assert answer(temperature=2) != answer(temperature=2)
    assert answer(temperature=2, top_p=0, n=1, frequency_penalty=0.0) == greedy
    parts = [{"role": "user", "content": [{"type": "text", "text": each} for each in ("Write a ", "long story.")]}]
    described, _ = call_as_described(chat_server, "/v1/chat/completions", {"messages": parts, "max_tokens": 10})
    assert described["choices"][0]["message"]["content"] == greedy
    assert chat_server.call("/predict", {"inputs": ["What is 2 + 2?"]})[0]["output"]

    tool = {"type": "function", "function": {"name": "f"}}
    for options in ({"n": 2}, {"tools": [tool]}, {"response_format": {"type": "json_object"}}, {"temperature": 3}):
        with pytest.raises(openai.BadRequestError, match=next(iter(options))):
            answer(**options)
    with pytest.raises(openai.BadRequestError, match="takes at most 8,192"):
        create(asking("1 " * 9000))


def test_sigterm_lets_a_stream_finish():
    with serving(CHAT_MODEL, "train.precision=int8") as server:
        client = openai.OpenAI(base_url=server.url + "/v1", api_key="none", max_retries=0)
        stream = client.chat.completions.create(
            model="any", messages=asking("Write a long story."), max_tokens=40, stream=True
        )
        next(stream)
        server.process.terminate()
        assert list(stream)[-1].choices[0].finish_reason == "length"
        assert server.process.wait(60) == 0
