// The tiny word count cut into 2,000 partitions: nearly all of the time goes to running tasks.
import { countWords } from "../count-words.ts";
import { summary } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) => summary(countWords(sc.textFile(`${data}/tiny.txt`), 2000)));
