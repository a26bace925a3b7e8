export function saveCart(cart) {
  const history = JSON.parse(localStorage.getItem("cart-history") ?? "[]");
  history.push(cart);
  localStorage.setItem("cart-history", JSON.stringify(history));
}

export function onCartChanged(cart) {
  document.querySelector(".cart-count").textContent = cart.items.length;
  saveCart(cart);
}

export async function openFilters(panel) {
  const { Filters } = await import("./filters.js");
  new Filters(panel).show();
}

export function formatArrival(parcel) {
  const format = new Intl.DateTimeFormat(navigator.language, { dateStyle: "full" });
  return format.format(new Date(parcel.expectedAt));
}

export function renderParcel(page, parcel) {
  page.querySelector(".status").textContent = parcel.status;
  page.querySelector(".arrival").textContent = formatArrival(parcel);
}
