// The ten most frequent words.
import { countWords } from "../count-words.ts";
import { topTen } from "../digests.ts";
import { timed } from "../timed.ts";

export default timed((sc, { data }) => topTen(countWords(sc.textFile(`${data}/words.txt`))));
