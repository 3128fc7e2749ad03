import * as bargauge from '@grafana/grafana-foundation-sdk/bargauge';
import type { Builder } from '@grafana/grafana-foundation-sdk/cog';
import * as common from '@grafana/grafana-foundation-sdk/common';
import * as grafana from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder } from '@grafana/grafana-foundation-sdk/prometheus';
import * as stat from '@grafana/grafana-foundation-sdk/stat';
import * as timeseries from '@grafana/grafana-foundation-sdk/timeseries';

const DATASOURCE = { type: 'prometheus', uid: '$datasource' };

type Panel = Builder<grafana.Panel>;

interface Spec {
  title: string;
  description?: string;
  /** One of Grafana's units. */
  unit: string;
  /** PromQL, by its legend. */
  queries: Record<string, string>;
  /** Of the 24 columns. */
  span?: number;
  /** From these values on, it is shown in orange and in red. */
  alarms?: [number, number];
}

function filled<P extends timeseries.PanelBuilder | stat.PanelBuilder | bargauge.PanelBuilder>(
  panel: P,
  { title, description, unit, queries, alarms }: Spec,
  when: 'range' | 'instant',
): P {
  panel.title(title).datasource(DATASOURCE).unit(unit);
  if (description) panel.description(description);
  for (const [index, [legend, expr]] of Object.entries(queries).entries()) {
    panel.withTarget(
      new DataqueryBuilder()
        .refId(String.fromCharCode(65 + index))
        .expr(expr)
        .legendFormat(legend)
        [when](),
    );
  }
  const steps = [
    { value: null, color: alarms ? 'green' : 'blue' },
    ...(alarms ?? []).map((value, index) => ({ value, color: index === 0 ? 'orange' : 'red' })),
  ];
  panel.thresholds(new grafana.ThresholdsConfigBuilder().mode(grafana.ThresholdsMode.Absolute).steps(steps));
  return panel;
}

const lastValue = (): common.ReduceDataOptionsBuilder => new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']);

export function figure(spec: Spec): Panel {
  return filled(new stat.PanelBuilder(), spec, 'instant')
    .span(spec.span ?? 6)
    .height(4)
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(lastValue());
}

/** A bar for each series, from 0 to 100%. */
export function shares(spec: Omit<Spec, 'unit'>): Panel {
  return filled(new bargauge.PanelBuilder(), { ...spec, unit: 'percentunit' }, 'instant')
    .span(spec.span ?? 12)
    .height(8)
    .min(0)
    .max(1)
    .orientation(common.VizOrientation.Horizontal)
    .displayMode(common.BarGaugeDisplayMode.Basic)
    .showUnfilled(true)
    .reduceOptions(lastValue());
}

export function lines(spec: Spec): timeseries.PanelBuilder {
  const legend = new common.VizLegendOptionsBuilder()
    .showLegend(true)
    .displayMode(common.LegendDisplayMode.List)
    .placement(common.LegendPlacement.Bottom);
  const tooltip = new common.VizTooltipOptionsBuilder()
    .mode(common.TooltipDisplayMode.Multi)
    .sort(common.SortOrder.Descending);
  return filled(new timeseries.PanelBuilder(), spec, 'range')
    .span(spec.span ?? 12)
    .height(8)
    .axisSoftMin(0)
    .showPoints(common.VisibilityMode.Never)
    .legend(legend)
    .tooltip(tooltip);
}

/** For series that add up to a whole. */
export function stack(spec: Spec): Panel {
  return lines(spec).fillOpacity(40).stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal));
}

export function dashboard(name: string, title: string, panels: Panel[]): grafana.Dashboard {
  const others = new grafana.DashboardLinkBuilder('Turnout')
    .type(grafana.DashboardLinkType.Dashboards)
    .tags(['turnout'])
    .keepTime(true)
    .includeVars(true);
  const builder = new grafana.DashboardBuilder(`Turnout: ${title}`)
    .uid(`turnout-${name}`)
    .tags(['turnout'])
    .time({ from: 'now-3h', to: 'now' })
    .refresh('30s')
    .tooltip(grafana.DashboardCursorSync.Crosshair)
    .link(others)
    .withVariable(new grafana.DatasourceVariableBuilder('datasource').label('Prometheus').type('prometheus'));
  for (const panel of panels) builder.withPanel(panel);
  const built = builder.build();
  return { ...built, panels: built.panels?.map((panel, index) => ({ ...panel, id: index + 1 })) };
}
