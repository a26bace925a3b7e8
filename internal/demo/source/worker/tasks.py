import asyncio
from smtplib import SMTPException

from PIL import Image

from worker import app, relays
from worker.errors import DeliveryError


def deliver(relay, message):
    try:
        relay.send_message(message)
    except SMTPException as error:
        raise DeliveryError(f"{relay.host} did not take the message") from error


@app.task(autoretry_for=[DeliveryError])
def send_receipt(order_id):
    message = render("receipt.html", order=orders.get(order_id))
    deliver(relays.pick(), message)


async def resize(path, width):
    with Image.open(path) as image:
        image.thumbnail((width, width))
        image.save(path.with_suffix(f".{width}.webp"))


@app.task
async def resize_images(path):
    async with asyncio.TaskGroup() as group:
        for width in (320, 1280):
            group.create_task(resize(path, width))


@app.task
def refresh_recommendations(sku):
    answer = app.http.get(f"https://recommender.example/similar/{sku}", timeout=0.5)
    app.cache.set(f"similar:{sku}", answer.json())
