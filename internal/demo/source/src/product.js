import { formatPrice } from "./money.js";

export function selectVariant(form, size) {
  const option = form.querySelector(`[data-size="${size}"]`);
  const { sku, price } = option.dataset;
  form.elements.sku.value = sku;
  form.querySelector(".price").textContent = formatPrice(price);
}

export function restoreChoice(form) {
  const size = localStorage.getItem("last-size");
  if (size) {
    selectVariant(form, size);
  }
}

export function markFavourite(button, sku) {
  button.ariaPressed = String(wishlist.has(sku));
}

export function mountProduct(page) {
  const form = page.querySelector("form.buy");
  restoreChoice(form);
  markFavourite(page.querySelector(".favourite"), form.elements.sku.value);
}
