import java.io.File;
import java.io.FileOutputStream;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.codehaus.commons.compiler.util.resource.MapResourceCreator;
import org.codehaus.commons.compiler.util.resource.ResourceFinder;
import org.codehaus.janino.ClassLoaderIClassLoader;
import org.codehaus.janino.Compiler;

/**
 * Compiles the bridge against the user's own Spark, with Janino, which is among Spark's jars and
 * needs no JDK. That is why the bridge is Java without generics or lambdas.
 */
public class Build {
  /** The arguments are the jar to write, and then the sources. */
  public static void main(String[] arguments) throws Exception {
    File[] sources = new File[arguments.length - 1];
    for (int i = 0; i < sources.length; i++) sources[i] = new File(arguments[i + 1]);
    Map classes = new TreeMap();
    Compiler compiler = new Compiler();
    compiler.setIClassLoader(new ClassLoaderIClassLoader(ClassLoader.getSystemClassLoader()));
    compiler.setClassFileFinder(ResourceFinder.EMPTY_RESOURCE_FINDER);
    compiler.setClassFileCreator(new MapResourceCreator(classes));
    compiler.setDebugSource(true);
    compiler.setDebugLines(true);
    compiler.compile(sources);

    JarOutputStream jar = new JarOutputStream(new FileOutputStream(arguments[0]), new Manifest());
    for (Object name : classes.keySet()) {
      jar.putNextEntry(new JarEntry((String) name));
      jar.write((byte[]) classes.get(name));
    }
    jar.close();
  }
}
