/* global Chart, element, formatNumber */
/* exported makeChart, axisOf */

// Reference lines across a chart: {name, value} on the y axis, or {name, at} on the x axis.
function drawGuides(chart, _, options) {
  const {ctx, chartArea: area, scales: {x, y}} = chart;
  ctx.save();
  ctx.font = `11px ${Chart.defaults.font.family}`;
  ctx.textAlign = 'right';
  ctx.strokeStyle = ctx.fillStyle = '#3d4654';
  ctx.setLineDash([5, 4]);
  let right = area.right - 4;
  for (const guide of options.lines || []) {
    const isLevel = 'value' in guide;
    const at = isLevel ? y.getPixelForValue(guide.value) : x.getPixelForValue(guide.at);
    if (isLevel ? at < area.top || at > area.bottom : at < area.left || at > area.right) continue;
    ctx.beginPath();
    ctx.moveTo(...(isLevel ? [area.left, at] : [at, area.top]));
    ctx.lineTo(...(isLevel ? [area.right, at] : [at, area.bottom]));
    ctx.stroke();
    if (isLevel) {
      // Side by side, since two levels may be close.
      ctx.fillText(guide.name, right, at - area.top < 14 ? at + 13 : at - 4);
      right -= ctx.measureText(guide.name).width + 18;
    } else {
      ctx.fillText(guide.name, at - 4, area.top + 11);
    }
  }
  ctx.restore();
}

// For points that have `low` and `high`.
function drawIntervals(chart) {
  const {ctx, scales: {x, y}} = chart;
  ctx.save();
  ctx.lineWidth = 1.3;
  for (const dataset of chart.data.datasets) {
    ctx.strokeStyle = dataset.borderColor;
    for (const point of dataset.data.filter(each => each.high > each.low)) {
      const at = x.getPixelForValue(point.x);
      const ends = [point.low, point.high].map(value =>
        Math.max(chart.chartArea.top, Math.min(y.getPixelForValue(value), chart.chartArea.bottom)));
      ctx.beginPath();
      ctx.moveTo(at, ends[0]);
      ctx.lineTo(at, ends[1]);
      for (const end of ends) {
        ctx.moveTo(at - 4, end);
        ctx.lineTo(at + 4, end);
      }
      ctx.stroke();
    }
  }
  ctx.restore();
}

function axisOf(title, more) {
  return Object.assign({
    type: 'linear',
    title: {display: true, text: title},
    grid: {color: '#eceff3', borderColor: '#9aa4b1'},
    ticks: {callback: formatNumber, maxTicksLimit: 7, maxRotation: 0},
  }, more);
}

function makeChart(frame, {label, datasets, scales, guides, describe}) {
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.font.size = 11;
  Chart.defaults.color = '#3d4654';
  const canvas = element('canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', label);
  frame.append(canvas);
  return new Chart(canvas, {
    type: 'line',
    data: {datasets},
    plugins: [{id: 'guides', afterDatasetsDraw: drawGuides},
      {id: 'intervals', afterDatasetsDraw: drawIntervals}],
    options: {
      animation: false,
      parsing: false,
      maintainAspectRatio: false,
      interaction: {mode: 'nearest', axis: 'xy', intersect: false},
      scales,
      plugins: {
        legend: {display: false},
        guides: {lines: guides},
        tooltip: {callbacks: {title: () => '', label: describe}},
      },
    },
  });
}
