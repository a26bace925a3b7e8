/** Returns whether the browser allowed it. */
export function putOnClipboard(text: string): boolean {
  // navigator.clipboard is missing on plain HTTP, which is how many teams first run a server.
  const put = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", put);
  return copied;
}
