/* global element, note, button, menu, recall, remember, colourOf, keyOf, formatNumber, formatTime */
/* global makeChart, axisOf, Line, BADGE_HEIGHT, SKIPPED_COLOUR, numbered, momentLabel, momentList */
/* exported drawTimeline */

// Charts on one time axis. Times are nanoseconds.
//   block: {from, to, step, moments, skipped: [{from, until}], charts: [{title, key, height, views}]}
//   view:  {name, unit, scale, series, levels: [{name, kind, value, label}], note}; one shows at a time
// The whole range is drawn in steps of `step`, and a part of it in finer ones, where a line has them.
// A view's lines (lines.js) hold peaks, unless it has `rates` or `counts`. With `gaps`, zero is no value.

const FEWEST_STEPS_SHOWN = 16;
// With fewer, a line is drawn as the steps that it is, since a slope between them would be made up.
const FEWEST_STEPS_JOINED = 64;

function pointsOf({step, bins}, view, {range, unit}) {
  const point = (time, y) => ({x: Math.max(range.from, Math.min(time, range.to)) / unit, y});
  if (view.gaps || range.to - range.from >= FEWEST_STEPS_JOINED * step) {
    return bins.map(({from, to, y}) => point((from + to) / 2, y));
  }
  return bins.flatMap(({from, to, y}) => [point(from, y), point(to, y)]);
}

function resolutionOf(view, steps) {
  if (steps.length === 0) return 'Nothing in this range';
  const [least, most] = [Math.min(...steps), Math.max(...steps)].map(formatTime);
  const width = least === most ? least : `${least} to ${most}`;
  return view.counts ? '' : `${view.rates ? 'mean' : 'peak'} of each ${width}`;
}

function skippedCaption() {
  const swatch = element('i', 'block');
  swatch.style.background = SKIPPED_COLOUR;
  return element('p', 'key', swatch, 'In the shaded stretches, packets were skipped. Curves there are drawn from means, and show no peaks.');
}

class TimeChart {
  constructor(spec, axis, section, isLast) {
    Object.assign(this, {spec, axis, isLast});
    this.linesOfView = spec.views.map(view => view.series.map(series => new Line(series, view)));
    this.menu = menu(spec.title, spec.views.map(view => view.name), 0, () => axis.redraw(this));
    this.resolution = note();
    this.key = element('div', 'bar');
    this.remark = note();
    this.frame = element('div', 'frame');
    this.padding = axis.moments.length > 0 ? BADGE_HEIGHT + 6 : 0;
    this.frame.style.height = `${spec.height + this.padding + (isLast ? 20 : 0)}px`;
    section.append(element('figure', '',
      element('div', 'bar', element('h3', '', spec.title), spec.key ? element('code', 'metric', spec.key) : '',
        spec.views.length > 1 ? this.menu : note(spec.views[0].name), this.resolution),
      this.key, this.frame, this.remark));
    this.watchDrags();
  }

  get lines() {
    return this.linesOfView[this.menu.selectedIndex];
  }

  datasetsOf(view, parts) {
    return parts.map((part, index) => {
      const data = pointsOf(part, view, this.axis);
      const colour = colourOf(index, parts.length);
      const isFilled = parts.length === 1 && !view.gaps;
      return {
        label: this.lines[index].name,
        data,
        borderColor: colour,
        backgroundColor: isFilled ? `${colour}1c` : colour,
        fill: isFilled,
        borderWidth: parts.length > 8 ? 1 : 1.4,
        pointRadius: data.length === 1 || (view.gaps && data.length < 24) ? 1.5 : 0,
      };
    });
  }

  draw() {
    const {range, step, unit, unitName, moments, skipped} = this.axis;
    const view = this.spec.views[this.menu.selectedIndex];
    const parts = this.lines.map(line => line.within(range, step));
    const datasets = this.datasetsOf(view, parts);
    const peak = parts.reduce((most, {bins}) => bins.reduce((a, {y}) => Math.max(a, y), most), 0);
    const yUnit = view.counts ? `per ${formatTime(parts[0].step)}` : view.unit;
    const levels = (view.levels || []).map(({name, kind, value, label}) =>
      ({kind, value: value * view.scale, label: `${name}: ${label || `${formatNumber(value * view.scale, 3)} ${yUnit}`}`}));
    const near = levels.filter(level => level.value <= 2 * peak);
    const far = levels.filter(level => !near.includes(level)).map(level => level.label);
    this.remark.textContent = [far.length ? `${far.join('; ')} (above the chart).` : '', view.note || ''].join(' ').trim();
    this.resolution.textContent = resolutionOf(view, parts.filter(part => part.bins.length).map(part => part.step));
    this.key.replaceChildren(...keyOf(datasets));

    // Fixed margins keep every chart's time axis in line.
    const x = axisOf(`Time (${unitName})`, {
      min: range.from / unit,
      max: range.to / unit,
      afterFit: scale => { scale.paddingLeft = scale.paddingRight = 0; },
    });
    x.title.display = this.isLast;
    Object.assign(x.ticks, {maxTicksLimit: 12, includeBounds: false, align: 'inner', autoSkipPadding: 14});
    const y = axisOf(yUnit, {
      min: 0,
      suggestedMax: 1.04 * Math.max(peak, ...near.map(level => level.value)) || 1,
      afterFit: scale => { scale.width = 66; },
    });
    if (view.counts) y.ticks.precision = 0;
    if (this.chart) this.chart.destroy();
    this.frame.replaceChildren();
    this.chart = makeChart(this.frame, {
      label: this.spec.title,
      datasets,
      scales: {x, y},
      padding: this.padding,
      levels: near,
      moments: moments.map(moment => ({...moment, at: moment.at / unit, until: moment.until && moment.until / unit})),
      skipped: skipped.map(({from, until}) => ({from: from / unit, until: until / unit})),
      describe: ({dataset, raw}) =>
        `${dataset.label}: ${formatNumber(raw.y)} ${yUnit} at ${formatNumber(raw.x, this.axis.digits)} ${unitName}`,
    });
  }

  watchDrags() {
    const {frame} = this;
    const offset = event => event.clientX - frame.getBoundingClientRect().left;
    frame.addEventListener('dblclick', () => this.axis.reset());
    frame.addEventListener('pointerdown', down => {
      if (down.button !== 0) return;
      const selection = frame.appendChild(element('div', 'selection'));
      const ends = event => [offset(down), offset(event)].sort((a, b) => a - b);
      const drag = new AbortController();
      const listen = (type, action) => window.addEventListener(type, action, {signal: drag.signal});
      drag.signal.addEventListener('abort', () => selection.remove());
      listen('pointercancel', () => drag.abort());
      listen('pointermove', event => {
        const [left, right] = ends(event);
        Object.assign(selection.style, {left: `${left}px`, width: `${right - left}px`});
      });
      listen('pointerup', event => {
        drag.abort();
        const [left, right] = ends(event);
        const {min, max, left: first, right: last} = this.chart.scales.x;
        const timeAt = pixel =>
          (min + (max - min) * Math.max(0, Math.min((pixel - first) / (last - first), 1))) * this.axis.unit;
        if (right - left > 4) this.axis.show(timeAt(left), timeAt(right));
      });
    });
  }
}

class TimeAxis {
  constructor(block, section) {
    this.block = block;
    this.name = `Range of ${block.title}`;
    // What was done before the first flow is marked at the left edge.
    this.moments = numbered(block.moments).filter(moment => 'at' in moment).map(moment =>
      ({when: formatTime(moment.at), ...moment, at: Math.max(moment.at, block.from), until: moment.until && Math.max(moment.until, block.from)}));
    this.skipped = block.skipped || [];
    this.buttons = {
      earlier: button(() => this.move(-0.5, 1), 'Earlier'),
      later: button(() => this.move(0.5, 1), 'Later'),
      closer: button(() => this.move(0, 0.5), 'Zoom in'),
      wider: button(() => this.move(0, 2), 'Zoom out'),
      whole: button(() => this.reset(), 'Whole run'),
    };
    this.hint = note();
    section.classList.add('timeline');
    section.append(...momentList(this.moments.map(moment => this.linkTo(moment))), this.skipped.length ? skippedCaption() : '',
      element('div', 'bar', this.hint, element('div', 'bar buttons', ...Object.values(this.buttons))));
    this.charts = block.charts.map((spec, index) =>
      new TimeChart(spec, this, section, index === block.charts.length - 1));
    const [from, to] = recall(this.name) || [block.from, block.to];
    this.show(from, to);
  }

  linkTo(moment) {
    if (moment.at > this.block.to) return element('div', '', ...momentLabel(moment));
    return element('div', '', ...momentLabel(moment), button(() => {
      const steps = this.ownSteps();
      const half = Math.min(256 * (steps[Math.floor(steps.length / 2)] || Infinity), (this.block.to - this.block.from) / 8);
      this.show(moment.at - half, moment.at + half);
    }, 'Zoom to it'));
  }

  // Of the lines that are showing, the finest first.
  ownSteps() {
    return this.charts.flatMap(chart => chart.lines).filter(line => !line.isEmpty)
      .map(line => line.step).sort((a, b) => a - b);
  }

  reset() {
    this.show(this.block.from, this.block.to);
  }

  move(shift, factor) {
    const {from, to} = this.range;
    const middle = (from + to) / 2 + shift * (to - from);
    this.show(middle - (to - from) * factor / 2, middle + (to - from) * factor / 2);
  }

  redraw(chart) {
    chart.draw();
    this.explain();
  }

  shortestSpan() {
    return Math.min(FEWEST_STEPS_SHOWN * (this.ownSteps()[0] || Infinity), this.block.to - this.block.from);
  }

  // Buttons are not disabled outright, which would take the keyboard's focus from them.
  explain() {
    const {range: {from, to}, block, buttons} = this;
    const [atStart, atEnd, isClosest] = [from - block.from < 1, block.to - to < 1, to - from < this.shortestSpan() + 1];
    const isUseless = {earlier: atStart, later: atEnd, closer: isClosest, wider: atStart && atEnd, whole: atStart && atEnd};
    for (const [name, node] of Object.entries(buttons)) node.setAttribute('aria-disabled', isUseless[name]);
    this.hint.textContent = isClosest ? 'The data is no finer than this.' : 'Drag across any chart to zoom them all.';
  }

  // The range keeps its middle if it must grow, and its length if it must move back into the run.
  show(wantedFrom, wantedTo) {
    const {block} = this;
    const whole = block.to - block.from;
    const span = Math.min(Math.max(wantedTo - wantedFrom, this.shortestSpan()), whole);
    const from = Math.max(block.from, Math.min((wantedFrom + wantedTo - span) / 2, block.to - span));
    const to = from + span;
    this.range = {from, to};
    this.step = (block.step || 0) / 2 ** Math.floor(Math.log2(whole / span));
    [this.unit, this.unitName] = to < 1e6 ? [1e3, 'µs'] : to < 2e9 ? [1e6, 'ms'] : [1e9, 's'];
    this.digits = 3 + Math.ceil(Math.log10(to / span));
    remember(this.name, span < whole ? [from, to] : undefined);
    for (const chart of this.charts) chart.draw();
    this.explain();
  }
}

function drawTimeline(block, section) {
  new TimeAxis(block, section);
}
