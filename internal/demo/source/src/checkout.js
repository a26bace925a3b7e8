import { CheckoutError, HttpError } from "./errors.js";
import { showApology } from "./notices.js";

export async function postJSON(path, body) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) {
    throw new HttpError(`the server answered ${response.status} to POST ${path}`);
  }
  return response.json();
}

export async function placeOrder(cart) {
  try {
    return await postJSON("/checkout", { cart: cart.id });
  } catch (cause) {
    showApology();
    throw new CheckoutError(`Could not place order for cart ${cart.id}`, { cause });
  }
}

export async function onPay(event, cart) {
  event.preventDefault();
  const order = await placeOrder(cart);
  location.assign(`/orders/${order.id}`);
}
