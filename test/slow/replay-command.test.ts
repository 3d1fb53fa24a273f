import { testEveryEdit, testUnusualWorkers, useTemporalAlone } from '../support/replay-cases.ts';

const temporal = useTemporalAlone();

testEveryEdit(temporal, ['go', 'java']);
testUnusualWorkers(temporal, 'go');
