// Web MIDI. `state.midi` lists the ports, once there is access to them.

import { Failure } from "../core/api.js";
import { update } from "../core/store.js";

let access = null;

/** Firefox refuses without asking, unless a device was there when it started. */
const REFUSED = navigator.userAgent.includes("Firefox")
  ? "Firefox gives access to MIDI only if a device is attached. Plug yours in, restart Firefox, and accept its add-on when asked."
  : "The browser gave no access to MIDI. Allow it in this site’s settings, and try again.";

export async function connect({ onMessage, onUnplug }) {
  if (!navigator.requestMIDIAccess)
    throw new Failure(
      "This browser has no Web MIDI. Use Chrome, Edge or Firefox, or run: ritornello jam",
    );
  access = await navigator.requestMIDIAccess().catch(() => {
    throw new Failure(REFUSED);
  });
  access.onstatechange = (event) => {
    const listed = (ports) => [...ports.values()].map(({ id, name }) => [id, name]);
    if (event?.port.state === "disconnected") onUnplug();
    for (const input of access.inputs.values()) input.onmidimessage = onMessage;
    update({ midi: { inputs: listed(access.inputs), outputs: listed(access.outputs) } });
  };
  access.onstatechange();
}

/** What sends to this output, if it is there. */
export function senderTo(id) {
  const port = access?.outputs.get(id);
  return port && ((...message) => port.state === "connected" && port.send(message));
}
