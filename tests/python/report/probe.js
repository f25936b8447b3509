// Uses every page of a report as a reader would, and leaves what it saw in the document.

const seen = { errors: [], pages: [] };
addEventListener("error", (event) => seen.errors.push(event.message));

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);

// A browser that only dumps the document draws few frames, so timers stand in for them.
window.requestAnimationFrame = (action) => setTimeout(action);
window.IntersectionObserver = class {
  constructor(tell) {
    this.observe = (target) => setTimeout(() => tell([{ target, isIntersecting: true }]));
  }
};

/** Time here is virtual and can jump, so this waits for turns of the timers and not for a time. */
async function settle() {
  for (let turn = 0; turn < 5; ++turn) await new Promise((resolve) => setTimeout(resolve, 10));
}

function pointAt(node, type, share = 0.5) {
  const box = node.getBoundingClientRect();
  const position = { clientX: box.left + box.width * share, clientY: box.top + 2 };
  node.dispatchEvent(new MouseEvent(type, { bubbles: true, ...position }));
}

function inkOf(canvas) {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((value, i) => i % 4 === 3 && value > 0).length / (data.length / 4);
}

async function visit(address) {
  location.hash = address;
  await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  await settle();
  const page = {
    address,
    title: texts("h1")[0],
    sentence: texts(".sentence")[0],
    tiles: all(".tile").length,
    flows: all(".array .flow").length,
    stuck: all(".tile.stuck").map((tile) => tile.getAttribute("aria-label")),
    badges: texts(".badge"),
    arrows: all(".waits").length,
    rows: all("tbody tr").length,
    overflows: document.documentElement.scrollWidth > innerWidth,
    tips: [],
  };
  const [ruler] = all("canvas");
  const track = document.querySelector(".track.core canvas, canvas.steps");
  page.ink = inkOf(track);
  for (const node of [track, ...all(".array .flow")]) {
    pointAt(node, "mousemove");
    page.tips.push(texts("#tip b")[0]);
  }
  const pictures = () => [ruler, track].map((canvas) => canvas.toDataURL());
  const before = pictures();
  pointAt(track, "dblclick");
  await settle();
  page.zooms = pictures().every((picture, i) => picture !== before[i]);

  page.tracks = [all(".track:not([hidden]) canvas").length];
  for (const tile of all(".tile")) pointAt(tile, "click");
  page.tracks.push(all(".track:not([hidden]) canvas").length);
  page.details = texts("aside")[0];
  page.text = texts("main")[0];
  page.foreign = all("img, iframe, main script, [onerror]").length;
  seen.pages.push(page);
  const step = document.querySelector("td a");
  if (step) await visit(step.hash);
}

addEventListener("load", async () => {
  try {
    for (const address of all("nav a").map((link) => link.hash)) await visit(address);
  } catch (error) {
    seen.errors.push(error.stack);
  }
  seen.hacked = "hacked" in window;
  document.documentElement.textContent = `SEEN ${encodeURIComponent(JSON.stringify(seen))} END`;
});
