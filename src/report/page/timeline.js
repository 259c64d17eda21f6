/* global element, note, colourOf, keyOf, formatNumber, makeChart, axisOf */
/* exported drawTimeline */

// Charts on one time axis. Times are nanoseconds.
//   block:  {from, to, moments: [{name, at}], charts: [{title, height, views}]}
//   view:   {name, unit, scale, series, levels: [{name, value}], averaged, gaps}; one shows at a time
//   series: {name, start, step, values}; with `per_ns`, a value is divided by the step

const MOST_AVERAGED_POINTS = 160;

// A few packets in a bucket make a ragged rate, so an averaged view joins buckets until zoomed in.
function pointsOf(series, view, range, timeUnit) {
  const {start, step, values} = series;
  const joined = view.averaged ? Math.ceil((range.to - range.from) / step / MOST_AVERAGED_POINTS) : 1;
  const scale = series.per_ns ? view.scale / step : view.scale;
  const points = [];
  for (let first = 0; first < values.length; first += joined) {
    const part = values.slice(first, first + joined);
    const sum = part.reduce((a, b) => a + b);
    if (sum === 0 && view.gaps) continue;
    points.push({x: (start + (first + part.length / 2) * step) / timeUnit, y: sum / part.length * scale});
  }
  const before = points.findIndex(point => point.x * timeUnit >= range.from);
  const after = points.findIndex(point => point.x * timeUnit > range.to);
  return before < 0 ? [] : points.slice(Math.max(before - 1, 0), after < 0 ? undefined : after + 1);
}

function datasetsOf(view, range, timeUnit) {
  return view.series.map((series, index) => {
    const data = pointsOf(series, view, range, timeUnit);
    return {
      label: series.name,
      data,
      borderColor: colourOf(index, view.series.length),
      backgroundColor: view.series.length === 1 ? '#0072b21c' : colourOf(index, view.series.length),
      fill: view.series.length === 1 && !view.gaps,
      borderWidth: view.series.length > 8 ? 1 : 1.4,
      pointRadius: data.length === 1 ? 1.5 : 0,
    };
  });
}

class TimeChart {
  constructor(spec, axis, section, isLast) {
    Object.assign(this, {spec, axis, isLast, view: spec.views[0]});
    this.key = element('span', 'bar');
    this.remark = note();
    this.frame = element('div', 'frame');
    this.frame.style.height = `${spec.height + (isLast ? 20 : 0)}px`;
    section.append(element('figure', '',
      element('div', 'bar', element('h3', '', spec.title), this.chooser(), this.key, this.remark),
      this.frame));
    this.watchDrags();
  }

  chooser() {
    const {views} = this.spec;
    if (views.length === 1) return note(views[0].name);
    const select = element('select', '', ...views.map(view => element('option', '', view.name)));
    select.setAttribute('aria-label', this.spec.title);
    select.addEventListener('change', () => {
      this.view = views[select.selectedIndex];
      this.draw();
    });
    return select;
  }

  draw() {
    const {view, axis: {range, unit, unitName, moments}} = this;
    const datasets = datasetsOf(view, range, unit);
    const peak = datasets.reduce((most, {data}) => data.reduce((a, {y}) => Math.max(a, y), most), 0);
    const levels = (view.levels || []).map(({name, value}) => ({name, value: value * view.scale}));
    const near = levels.filter(level => level.value <= 3 * peak);
    const far = levels.filter(level => !near.includes(level));
    this.remark.textContent = far.length === 0 ? '' : 'Above the chart: ' +
      far.map(level => `${level.name} at ${formatNumber(level.value)} ${view.unit}`).join(', ');
    this.key.replaceChildren(...keyOf(datasets));

    // Fixed margins keep every chart's time axis in line.
    const x = axisOf(`Time (${unitName})`, {min: range.from / unit, max: range.to / unit});
    x.title.display = this.isLast;
    x.ticks = {maxTicksLimit: 12, maxRotation: 0, includeBounds: false, align: 'inner'};
    const y = axisOf(view.unit, {
      min: 0,
      suggestedMax: 1.04 * Math.max(peak, ...near.map(level => level.value)) || 1,
      afterFit: scale => { scale.width = 66; },
    });
    if (this.chart) this.chart.destroy();
    this.frame.replaceChildren();
    this.chart = makeChart(this.frame, {
      label: this.spec.title,
      datasets,
      scales: {x, y},
      guides: [...near, ...moments.map(({name, at}) => ({name, at: at / unit}))],
      describe: ({dataset, raw}) =>
        `${dataset.label}: ${formatNumber(raw.y)} ${view.unit} at ${formatNumber(raw.x)} ${unitName}`,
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
        const timeAt = pixel => this.chart.scales.x.getValueForPixel(pixel) * this.axis.unit;
        if (right - left > 4) this.axis.show(timeAt(left), timeAt(right));
      });
    });
  }
}

class TimeAxis {
  constructor(block, section) {
    this.whole = {from: block.from, to: block.to};
    this.moments = block.moments || [];
    [this.unit, this.unitName] = block.to < 1e6 ? [1e3, 'µs'] : block.to < 2e9 ? [1e6, 'ms'] : [1e9, 's'];
    const button = (text, action) => {
      const node = element('button', '', text);
      node.addEventListener('click', action);
      return node;
    };
    section.classList.add('timeline');
    section.append(element('div', 'bar', note('Drag across any chart to zoom them all.'),
      button('Earlier', () => this.move(-0.5, 1)), button('Later', () => this.move(0.5, 1)),
      button('Zoom in', () => this.move(0, 0.5)), button('Zoom out', () => this.move(0, 2)),
      button('Whole run', () => this.reset())));
    this.charts = block.charts.map((spec, index) =>
      new TimeChart(spec, this, section, index === block.charts.length - 1));
  }

  reset() {
    this.show(this.whole.from, this.whole.to);
  }

  move(shift, factor) {
    const {from, to} = this.range;
    const half = Math.min((to - from) * factor, this.whole.to - this.whole.from) / 2;
    const wanted = (from + to) / 2 + shift * (to - from);
    const middle = Math.max(this.whole.from + half, Math.min(wanted, this.whole.to - half));
    this.show(middle - half, middle + half);
  }

  show(from, to) {
    const range = {from: Math.max(from, this.whole.from), to: Math.min(to, this.whole.to)};
    if (this.range && range.to - range.from < 1) return;
    this.range = range;
    for (const chart of this.charts) chart.draw();
  }
}

function drawTimeline(block, section) {
  new TimeAxis(block, section).reset();
}
