// The threshold explorer. Its counts are the program's own, and each plot lists where its thresholds are drawn.
(() => {
  const REACH = 18; // how near a curve, in a plot's units, pointing takes hold of it

  const explorer = document.getElementById("explorer");
  const slider = document.getElementById("threshold");
  const chooser = explorer.querySelector("select");
  const buttons = [...explorer.querySelectorAll("button")];

  const curves = JSON.parse(document.getElementById("curves").textContent).map((curve) => {
    // Counts can pass 2^53. Sums of weights need not be whole.
    const parse = /[^\d ]/.test(curve.tp + curve.fp) ? Number : BigInt;
    const counts = (text) => text.split(" ").map((word) => parse(word));
    return { lower: curve.lower, thresholds: curve.threshold.split(" "), tp: counts(curve.tp), fp: counts(curve.fp) };
  });

  const plots = [...document.querySelectorAll("svg[data-tracks]")].map((svg) => {
    const byThreshold = "top" in svg.dataset;
    const cursor = document.createElementNS(svg.namespaceURI, "path");
    cursor.setAttribute("class", "cursor");
    svg.append(cursor);
    return { svg, cursor, byThreshold, tracks: JSON.parse(svg.dataset.tracks) };
  });

  let current = 0;

  /** As the text report shows a figure. */
  function figureText(value) {
    const size = Math.abs(value);
    if (Number.isNaN(value)) return "–";
    if (size >= 1e15 || (size > 0 && size < 0.001))
      return value.toExponential(2).replace(/\d+$/, (power) => power.padStart(2, "0"));
    const margin = Math.min(size, 1 - size);
    let digits = size < 100 ? 4 : 1;
    while (margin > 0 && digits < 12 && margin * 10 ** digits < 99.5) digits++;
    return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  }

  function countText(count) {
    const inFull = typeof count === "bigint" || count === 0 || (count >= 1 && count < 1e15);
    return inFull ? count.toLocaleString("en-US", { maximumFractionDigits: 4 }) : figureText(count);
  }

  function countsAt(curve, stop) {
    const last = curve.tp.length - 1;
    const [tp, fp] = [curve.tp[stop], curve.fp[stop]];
    return { tp, fp, fn: curve.tp[last] - tp, tn: curve.fp[last] - fp };
  }

  function ratesOf(counts) {
    const [tp, fp, fn, tn] = [counts.tp, counts.fp, counts.fn, counts.tn].map(Number);
    const agreement = Number(counts.tp * counts.tn - counts.fp * counts.fn);
    return {
      recall: tp / (tp + fn),
      precision: tp / (tp + fp),
      specificity: tn / (tn + fp),
      npv: tn / (tn + fn),
      fpr: fp / (tn + fp),
      accuracy: (tp + tn) / (tp + fp + fn + tn),
      f1: (2 * tp) / (2 * tp + fp + fn),
      mcc: agreement / Math.sqrt((tp + fp) * (tn + fn)) / Math.sqrt((tp + fn) * (tn + fp)),
    };
  }

  /** Where a stop is drawn, or null if it is not. */
  function placeOf(plot, curve, stop) {
    const track = plot.tracks[curve];
    const [x, y] = plot.byThreshold ? [track[stop], 0] : [track[2 * stop], track[2 * stop + 1]];
    return x === null ? null : { x, y };
  }

  function cursorPath(plot, at) {
    if (at === null) return "";
    if (plot.byThreshold) return `M${at.x} ${plot.svg.dataset.top}V${plot.svg.dataset.bottom}`;
    return `M${at.x - 8} ${at.y}a8 8 0 1 0 16 0a8 8 0 1 0 -16 0`;
  }

  /** Scores rise to the right on the slider, as on the plots. This turns a stop into its place there, and back. */
  function mirrored(place) {
    return curves[current].lower ? place : curves[current].tp.length - 1 - place;
  }

  function show(index, stop) {
    current = index;
    const curve = curves[index];
    const counts = countsAt(curve, stop);
    const texts = { threshold: stop === 0 ? "none flagged" : `${curve.lower ? "≤" : "≥"} ${curve.thresholds[stop]}` };
    for (const [key, count] of Object.entries(counts)) texts[key] = countText(count);
    for (const [key, rate] of Object.entries(ratesOf(counts))) texts[key] = figureText(rate);
    for (const cell of explorer.querySelectorAll("[data-figure]")) cell.textContent = texts[cell.dataset.figure];

    chooser.selectedIndex = index;
    slider.max = curve.tp.length - 1;
    slider.value = mirrored(stop);
    slider.setAttribute("aria-valuetext", `${texts.threshold}, recall ${texts.recall}, precision ${texts.precision}`);
    for (const button of buttons) {
      button.hidden = Number(button.dataset.curve) !== index;
      button.setAttribute("aria-pressed", Number(button.dataset.stop) === stop);
    }
    for (const plot of plots) plot.cursor.setAttribute("d", cursorPath(plot, placeOf(plot, index, stop)));
  }

  /** Starts at a curve's first operating point, or else at its middle. */
  function choose(index) {
    const first = buttons.find((button) => Number(button.dataset.curve) === index);
    show(index, first ? Number(first.dataset.stop) : curves[index].tp.length >> 1);
  }

  /** Pointing takes the nearest stop within reach. Dragging stays on its curve, however far the pointer strays. */
  function follow(plot, event) {
    const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.svg.getScreenCTM().inverse());
    const dragging = event.buttons !== 0;
    if (plot.byThreshold && !dragging) return;
    let best = { distance: dragging ? Number.POSITIVE_INFINITY : REACH };
    curves.forEach((curve, index) => {
      if (dragging && event.type === "pointermove" && index !== current) return;
      for (let stop = 0; stop < curve.tp.length; stop++) {
        const at = placeOf(plot, index, stop);
        if (at === null) continue;
        const distance = Math.hypot(at.x - pointer.x, plot.byThreshold ? 0 : at.y - pointer.y);
        if (distance < best.distance) best = { distance, index, stop };
      }
    });
    if ("stop" in best) show(best.index, best.stop);
  }

  slider.addEventListener("input", () => show(current, mirrored(slider.valueAsNumber)));
  chooser.addEventListener("change", () => choose(chooser.selectedIndex));
  for (const button of buttons) button.addEventListener("click", () => show(current, Number(button.dataset.stop)));
  for (const plot of plots) {
    for (const type of ["pointerdown", "pointermove"]) plot.svg.addEventListener(type, (event) => follow(plot, event));
  }

  choose(0);
  explorer.hidden = false;
  document.querySelector(".hint").hidden = false;
})();
