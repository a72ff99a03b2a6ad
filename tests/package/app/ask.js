/** Logs a worker's answer. */
export function ask(worker) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => console.log(data);
  worker.onerror = ({ message }) => console.error(`the worker failed: ${message}`);
  worker.postMessage(null, [port2]);
}
